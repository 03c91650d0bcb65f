"""Just enough of ClickHouse's HTTP interface, over the embedded engine, for the real driver to talk to.

It has no users and no grants, so it proves nothing about those.
"""

import email.parser
import re
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb

NOT_SETTINGS = {"query", "database", "session_id", "query_id", "wait_end_of_query", "client_protocol_version"}
sessions = {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.answer(200, b"Ok.\n")

    def do_POST(self):
        fields, body = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True)), self.body()
        if (kind := self.headers.get("Content-Type", "")).startswith("multipart/"):
            form = email.parser.BytesParser().parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + body)
            for part in form.get_payload():
                fields[part.get_param("name", header="content-disposition")] = part.get_payload(decode=True).decode()
            body = b""
        try:
            self.answer(200, execute(fields, body))
        except RuntimeError as error:
            self.answer(500, str(error).encode())

    def body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def execute(fields, body):
    if (key := fields.get("session_id")) not in sessions:
        sessions[key] = chdb.connect(sys.argv[1])
        for name, value in fields.items():
            if name not in NOT_SETTINGS and not name.startswith("param_") and "http" not in name:
                sessions[key].query(f"SET {name} = '{value}'")
    session = sessions[key]
    session.query(f"USE {fields.get('database', 'default')}")
    sql, data = (fields["query"], body) if "query" in fields else (None, b"")
    if sql is None:
        head, _, rest = body.partition(b"\n")
        inserts = re.fullmatch(rb"INSERT INTO .* FORMAT \w+", head)
        sql, data = (head.decode(), rest) if inserts else (body.decode(), b"")
    form = re.search(r"\s+FORMAT (\w+)\s*$", sql)
    if data:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(data)
            return session.query(f"{sql[: form.start()]} FROM INFILE '{file.name}' FORMAT {form[1]}").bytes()
    parameters = {name.removeprefix("param_"): value for name, value in fields.items() if name.startswith("param_")}
    return session.query(sql, form[1] if form else "TabSeparated", params=parameters).bytes()


if __name__ == "__main__":
    keeper = chdb.connect(sys.argv[1])
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
