import http.client
import json
import time
from urllib.parse import urlsplit

# Each input has one term, so every expected number follows from a line of arithmetic.
SHIP = """\
# How hard to burn.
input gap 0..100
  near  triangle 0 20 60      # the peak
  far   ramp 40 100
input fuel 0..10
  low   ramp 10 0
  high  ramp 0 10

param boost = 2 in 0..10      # tuned by hand

output burn 0..10 by average default -1
  off   singleton 0
  half  singleton 5
  full  singleton 10

table burn from gap, fuel
        low   high
  near  off   half
  far   -     full

output speed = boost * gap
"""

WALKER = """\
input pace 0..1000
param stride = 1 in 0..10
memory walked = 0
output distance = walked
output gait one of walk, run
chunk moving
  always walked = walked + pace * stride * dt
chunk legs
  if pace > 500 then gait = run
  else gait = walk
"""


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Client:
    """Talks to a studio as its page does."""

    def __init__(self, url):
        parts = urlsplit(url)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def do(self, command, **arguments):
        status, text = self.request("POST", f"/{self.token}/do/{command}", json.dumps(arguments))
        assert status == 200, text
        return json.loads(text)
