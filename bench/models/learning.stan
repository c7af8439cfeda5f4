// A two-armed bandit: each person updates the value of the chosen arm by the delta rule.
data {
  int P;
  int T;
  array[P, T] int choice;
  array[P, T] real reward;
}
parameters {
  vector[2] centre;
  vector<lower=0>[2] spread;
  matrix[P, 2] z;
}
model {
  vector[P] rate = inv_logit(centre[1] + spread[1] * z[ : , 1]);
  vector[P] sharpness = exp(centre[2] + spread[2] * z[ : , 2]);
  centre ~ normal(0, 1);
  spread ~ normal(0, 1);
  to_vector(z) ~ std_normal();
  for (p in 1 : P) {
    vector[2] value = zeros_vector(2);
    for (t in 1 : T) {
      choice[p, t] ~ categorical_logit(sharpness[p] * value);
      value[choice[p, t]] += rate[p] * (reward[p, t] - value[choice[p, t]]);
    }
  }
}
