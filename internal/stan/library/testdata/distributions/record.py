"""Records CmdStan's answers in a file of cases: python3 record.py CMDSTAN_DIR FILE.

A case is a Stan expression in which @ marks a number as a parameter. After "=>"
come its value and its derivative in each parameter. All cases go into one
program as weight * expression, so that a single gradient holds every answer.
"""
import json, pathlib, re, subprocess, sys, tempfile

cmdstan, path = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2])
cases = [line.split(" => ")[0] for line in path.read_text().splitlines() if not line.startswith("#")]
point, statements, starts = [], [], []

def parameter(value):
    point.append(float(value))
    return f"p[{len(point)}]"

for case in cases:
    starts.append(len(point))
    weight = parameter(1)
    statements.append(f"target += {weight} * (" + re.sub(r"@(-?[\d.e-]+)", lambda m: parameter(m[1]), case) + ");")
with tempfile.TemporaryDirectory() as name:
    model = pathlib.Path(name, "model")
    functions = path.with_name("functions.stan").read_text()
    body = "\n".join(statements)
    model.with_suffix(".stan").write_text(f"{functions}parameters {{ array[{len(point)}] real p; }}\nmodel {{\n{body}\n}}\n")
    model.with_suffix(".json").write_text(json.dumps({"params_r": point}))
    subprocess.run(["make", "-s", "-C", cmdstan, "O=0", model], check=True)
    subprocess.run([model, "log_prob", f"unconstrained_params={model}.json", "output", f"file={model}.csv", "sig_figs=13"], check=True)
    gradient = model.with_suffix(".csv").read_text().splitlines()[-1].split(",")[1:]
version = subprocess.check_output([cmdstan / "bin/stanc", "--version"], text=True).split()[1]
lines = [f"{case} => {' '.join(gradient[a:b])}" for case, a, b in zip(cases, starts, starts[1:] + [len(point)])]
path.write_text("\n".join([f"# CmdStan {version}, by record.py", *lines, ""]))
