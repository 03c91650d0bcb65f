<!-- ClickHouse does not sync writes unless told to, and hubbub acknowledges only what is on disk. -->
<clickhouse>
  <merge_tree>
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <old_parts_lifetime>30</old_parts_lifetime>
  </merge_tree>
</clickhouse>
