#!/usr/bin/python3
"""For tests: takes the options of GNU UPC (as gupc) or of Berkeley UPC, and compiles them as C."""
import os
import sys
from pathlib import Path

IS_GNU = Path(sys.argv[0]).name == "gupc"
INCLUDE = Path.cwd() / "include"
AS_C = {"-fupc-instrument": "-DINSTRUMENTED"} if IS_GNU else {
    "--inst": "-DINSTRUMENTED", "--inst-toolname=ppw": "-DBERKELEY", "--inst-local": "-DLOCAL",
    "--inst-functions": "-DFUNCTIONS", "-Wc,-g": "-g"}
ACCEPTED = ("-I", "-D", "-L", "-l", "-o", "-c", "-E", "-O")

if not IS_GNU and "-print-include-dir" in sys.argv:
    print(INCLUDE)
    sys.exit()
command = ["gcc", "-D__UPC__", "-pthread", "-isystem", str(INCLUDE)]
for word in sys.argv[1:]:
    if not IS_GNU and word[0] == "-" and word not in AS_C and word[:2] not in ACCEPTED:
        sys.exit(f"upcc: unrecognized flag '{word}'")
    command += ["-x", "c", word, "-x", "none"] if word.endswith(".upc") else [AS_C.get(word, word)]
os.execvp("gcc", command + ["-w"] * (len(sys.argv) > 2))
