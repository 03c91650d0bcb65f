<!-- The user that runs users' SQL. Its grants and limits are the sandbox. -->
<clickhouse>
  <profiles>
    <analyst>
      <readonly>1</readonly>
      <final>1</final>
      <max_execution_time>60</max_execution_time>
      <max_memory_usage>2000000000</max_memory_usage>
      <max_result_rows>1000000</max_result_rows>
    </analyst>
  </profiles>
  <users>
    <hubbub_sql>
      <password from_env="CLICKHOUSE_SQL_PASSWORD"/>
      <profile>analyst</profile>
      <networks><ip>::/0</ip></networks>
      <grants>
        <query>GRANT SELECT ON hubbub.*</query>
        <query>REVOKE SELECT ON hubbub.state</query>
      </grants>
    </hubbub_sql>
  </users>
</clickhouse>
