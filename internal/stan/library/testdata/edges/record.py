"""Records CmdStan's answers at the edges of domains: python3 record.py CMDSTAN_DIR WORK_DIR.

Each $name in a form of forms.txt stands for the values of that name in VALUES, of which the
first is ordinary. A form is tried with up to two arguments at other values, and every real
argument a parameter. Calls that Stan refuses are left out. All forms go into one function,
which a small C++ program calls, since CmdStan's own main stops at the first refusal.
"""
import itertools, os, pathlib, re, subprocess, sys

VALUES = {
    "real": "0.4 0 1 -1 inf -inf",
    "finite": "0.4 0 1",
    "positive": "1.3 1 2",
    "size": "1.3 0 1 2 inf",
    "unit": "0.3 0 1",
    "angle": "0.4 0 3.141592653589793 -3.141592653589793",
    "log": "-0.7 0 -inf",
    "count": "2 0 1 -1 5",
    "trials": "5 0 1",
    "bit": "1 0",
    "category": "2 1 3",
}
INTEGERS = {"count", "trials", "bit", "category"}
SLOT = re.compile(r"\$(\w+)")
MAIN = """
#include "edges.hpp"
#include <cstdio>
#include <sys/wait.h>
int main() {
  for (int form, n; scanf("%d %d", &form, &n) == 2; stan::math::recover_memory()) {
    std::vector<stan::math::var> p;
    std::vector<int> whole;
    for (double x; n-- > 0 && scanf("%lf", &x) == 1;) {
      p.push_back(x);
      whole.push_back(std::isfinite(x) ? x : 0);
    }
    if (fork() != 0) {
      wait(nullptr);
      write(1, "\\n", 1);
      continue;
    }
    alarm(1); // some of Stan's series do not end at infinity
    try {
      stan::math::var y = edges_model_namespace::edge(form, p, whole, nullptr);
      y.grad();
      printf("%.12g", y.val());
      for (auto x : p) printf(" %.12g", x.adj());
    } catch (const std::exception&) {
    }
    fflush(stdout);
    _exit(0);
  }
}
"""

here, cmdstan, work = pathlib.Path(__file__).parent, pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2])
forms = []
for line in (here / "forms.txt").read_text().splitlines():
    if line and not line.startswith("#"):
        choices = re.search(r"<([^>]+)>", line)
        forms += [line.replace(choices[0], c) for c in choices[1].split()] if choices else [line]

def in_stan(form):
    position = itertools.count(1)
    return SLOT.sub(lambda m: f"{'whole' if m[1] in INTEGERS else 'p'}[{next(position)}]", form)

branches = "".join(f"  if (form == {i}) return {in_stan(form)};\n" for i, form in enumerate(forms))
program = f"functions {{ real edge(int form, array[] real p, array[] int whole) {{\n{branches}  return 0;\n}} }}\n"
if not (work / "edges").exists() or (work / "edges.stan").read_text() != program:
    (work / "edges.stan").write_text(program)
    (work / "main.cpp").write_text(MAIN)
    subprocess.run([cmdstan / "bin/stanc", work / "edges.stan"], check=True)
    # Only the function is wanted: the model class would take longer to compile than it does.
    header = (work / "edges.hpp").read_text()
    (work / "edges.hpp").write_text(header[: header.index("class edges_model ")] + "}\n")
    rule = f"edges: ; $(LINK.cpp) {work}/main.cpp $(LDLIBS) $(TBB_TARGETS) $(LDFLAGS_TBB) -ltbb -o {work}/edges"
    subprocess.run(["make", "-s", "-C", cmdstan, "O=0", "--eval", rule, "edges"], check=True)

lines = []
for i, form in enumerate(forms):
    slots = SLOT.findall(form)
    lines.append(SLOT.sub(lambda m: "#" if m[1] in INTEGERS else "@", form))
    sets = [VALUES[slot].split() for slot in slots]
    points = [p for p in itertools.product(*sets) if sum(x != s[0] for x, s in zip(p, sets)) <= 2]
    questions = "".join(f"{i} {len(point)} {' '.join(point)}\n" for point in points)
    answers = subprocess.check_output([work / "edges"], input=questions, text=True).splitlines()
    for point, answer in zip(points, answers, strict=True):
        numbers = answer.replace("-nan", "nan").split()
        if numbers and numbers[0] != "nan":
            derivatives = [d for d, slot in zip(numbers[1:], slots) if slot not in INTEGERS]
            lines.append(f"\t{' '.join(point)} => {' '.join([numbers[0], *derivatives])}")
version = subprocess.check_output([cmdstan / "bin/stanc", "--version"], text=True).split()[1]
heading = f"// CmdStan {version}, by record.py. In a form @ is a real and # an int. Below it: arguments => value, derivatives."
(here / "cmdstan.txt").write_text("\n".join([heading, *lines, ""]))
