"""Run as a program with a checker's file and a URL. Its last line is the verdict and the reason, as JSON."""

import json
import runpy
import sys

if __name__ == "__main__":
    passed, reason = runpy.run_path(sys.argv[1])["verify"](sys.argv[2])
    print("\n" + json.dumps([bool(passed), str(reason)]))
