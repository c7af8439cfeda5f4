// The posterior of neal.stan, rewritten by hand.
data {
  int D;
}
parameters {
  real v;
  vector[D] z;
}
transformed parameters {
  vector[D] x = exp(v / 2) * z;
}
model {
  v ~ normal(0, 3);
  z ~ std_normal();
}
