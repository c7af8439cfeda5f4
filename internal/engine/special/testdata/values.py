"""Writes values.txt: python3 values.py > values.txt. Each line is a name, arguments and the value."""
from itertools import product
import mpmath as mp

mp.mp.dps = 120
def logistic(u): return 1 / (1 + mp.exp(-u))
def tails(lower, upper): return mp.log(lower) if lower < 0.5 else mp.log1p(-upper)
def P(a, x): return mp.gammainc(a, 0, x, regularized=True)
def Q(a, x): return mp.gammainc(a, x, mp.inf, regularized=True)
def logP(a, x): return tails(P(a, x), Q(a, x))
def logQ(a, x): return tails(Q(a, x), P(a, x))
def I(a, b, u):
    x = logistic(u)
    return x**a * logistic(-u)**b / a / mp.beta(a, b) * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
def logI(a, b, u): return mp.log(I(a, b, u)) if u < mp.log(a / b) else mp.log1p(-I(b, a, -u))
def logT(t, nu):
    tail = mp.exp(logI(nu / 2, mp.mpf(0.5), mp.log(nu / t**2))) / 2
    return mp.log(tail) if t < 0 else mp.log1p(-tail)
def logPhi(x): return tails(mp.ncdf(x), mp.ncdf(-x))
def integral(f, points):
    with mp.workdps(30): return mp.quad(f, points)
def owen(h, a):
    return mp.exp(-h*h/2) * integral(lambda x: mp.exp(-h*h*x*x/2) / (1+x*x), [0] + [a / 4**k for k in range(6, -1, -1)]) / 2 / mp.pi
def skew(z, a):
    if z > 0: return mp.log1p(-mp.exp(skew(-z, -a)))
    g = lambda t: logPhi(a * t) - t*t/2
    return g(z) + mp.log(2 / mp.sqrt(2*mp.pi) * integral(lambda s: mp.exp(g(z - s) - g(z)), [0] + [4**k for k in range(-7, 3)]))
def mises(x, k):
    if x > 0: return mp.log1p(-mp.exp(mises(-x, k)))
    area = integral(lambda s: mp.exp(k * (mp.cos(x - s) - mp.cos(x))), [0] + [(mp.pi + x) / 4**j for j in range(4, -1, -1)])
    return k * mp.cos(x) + mp.log(area / 2 / mp.pi / mp.besseli(0, k))
def slope(f, i):
    def at(args, factor): return f(*args[:i], args[i] * factor, *args[i+1:])
    h = mp.mpf(2)**-36
    return lambda *args: (at(args, 1 + h) - at(args, 1 - h)) / (2 * h * args[i])
def logBessel(v, x): return mp.log(mp.besseli(v, x))

reals = [[-7.3, -0.5, 1e-8, 0.3, 2.5, 9.99, 10.5, 1e9]]
pairs = [[1e-6, 0.7, 12, 3e4, 1e13], [0.2, 3, 45, 1e8]]
gammas = [[1e-9, 0.3, 4, 25, 3000], [1e-20, 0.6, 5.5, 24, 2900, 9000]]
betas = [[0.01, 3, 400], [0.5, 2, 250], [-200, -1, 0.4, 6]]
students = [[-1e9, -4, -1e-5, 0.7, 30], [0.4, 5, 2000]]
circle = [[-3.1, -0.4, -0.12, 0.1, 2], [0.01, 0.9, 3, 40, 200, 499]]
bessels = [[0.5, 3, 60], [1e-5, 2, 35, 5000]]
cases = [
    ("Digamma", mp.digamma, reals), ("Trigamma", lambda x: mp.psi(1, x), reals), ("Tetragamma", lambda x: mp.psi(2, x), reals),
    ("LogPhi", logPhi, [[-1e6, -40, -20.1, -19.9, -3, 0.5, 9, 30]]),
    ("LogPhiSlope", lambda x: mp.npdf(x) / mp.ncdf(x), [[-1e6, -20.1, -19.9, 0.5, 30]]),
    ("InvLogPhi", lambda p: mp.findroot(lambda x: mp.log(logPhi(x) / p), -mp.sqrt(-2*p) if p < -0.5 else mp.sqrt(-2*mp.log(-p))), [[-1e12, -701, -699, -2, -1e-30]]),
    ("LogRising", lambda x, n: mp.log(mp.rf(x, n)), pairs), ("Lbeta", lambda a, b: mp.log(mp.beta(a, b)), pairs),
    ("DigammaRise", lambda x, n: mp.digamma(x + n) - mp.digamma(x), pairs),
    ("Lchoose", lambda n, k: mp.log(mp.binomial(n, k)), [[40, 41.5, 1e12], [-0.5, 1, 17, 40]]),
    ("LogGammaP", logP, gammas), ("LogGammaQ", logQ, gammas),
    ("LogGammaPSlope", slope(logP, 0), gammas), ("LogGammaQSlope", slope(logQ, 0), gammas),
    ("LogIncBeta", logI, betas), ("LogIncBetaSlopeA", slope(logI, 0), betas), ("LogIncBetaSlopeB", slope(logI, 1), betas),
    ("LogStudentCDF", logT, students), ("LogStudentCDFSlope", slope(logT, 1), students),
    ("OwensT", owen, [[0.01, 1.5, 25], [-0.3, 1, 40]]),
    ("LogSkewNormalCDF", skew, [[-45, -1.1, -0.2, 0.6, 7], [-8, -0.1, 0.5, 20]]),
    ("LogVonMisesCDF", mises, circle), ("LogVonMisesCDFSlope", slope(mises, 1), circle),
    ("LogBesselI", logBessel, [[0] + bessels[0], bessels[1]]), ("LogBesselISlope", slope(logBessel, 0), bessels),
    ("BesselIRatio", lambda v, x: mp.besseli(v + 1, x) / mp.besseli(v, x), bessels),
    ("BesselI", mp.besseli, [[0, 3], [-2, 50]]), ("BesselK", mp.besselk, [[0, 1, 12], [1e-9, 0.8, 1.99, 2, 7, 300]]),
    ("BesselK", mp.besselk, [[150], [1.5, 30]]), ("BesselK", mp.besselk, [[1500], [900]]),
    ("LogCauchyCDF", lambda t: logT(t, mp.mpf(1)), [students[0]]),
    ("LambertW0", mp.lambertw, [[-0.36787944, -0.3678, -0.3, -0.2, 1e-12, 3, 90, 1e300]]),
    ("LambertWm1", lambda x: mp.lambertw(x, -1), [[-0.36787944, -0.3678, -0.3, -0.249, -0.2, -1e-306]]),
]
print("# mpmath", mp.__version__)
for name, f, axes in cases:
    for args in product(*axes):
        print(name, *args, repr(float(mp.re(f(*map(mp.mpf, args))))))
