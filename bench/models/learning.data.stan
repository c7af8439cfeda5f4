transformed data {
  int P = 30;
  int T = 100;
  array[P, T] int choice;
  array[P, T] real reward;
  for (p in 1 : P) {
    real rate = inv_logit(normal_rng(-1, 0.7));
    real sharpness = lognormal_rng(1, 0.5);
    vector[2] value = zeros_vector(2);
    for (t in 1 : T) {
      choice[p, t] = categorical_logit_rng(sharpness * value);
      reward[p, t] = bernoulli_rng(choice[p, t] == 1 + (t %/% 25) % 2 ? 0.75 : 0.25);
      value[choice[p, t]] += rate * (reward[p, t] - value[choice[p, t]]);
    }
  }
}
