functions {
  #include noise.stanfunctions
}
transformed data {
  int I = 15;
  int J = 150;
  int N = I * J;
  array[N] int item;
  array[N] int person;
  for (n in 1 : N) {
    item[n] = 1 + (n - 1) % I;
    person[n] = 1 + (n - 1) %/% I;
  }
  array[N] int y = bernoulli_logit_rng(
                     linspaced_vector(I, 0.6, 1.8)[item]
                     .* (noise_rng(J, 1)[person, 1] - noise_rng(I, 1)[item, 1]));
}
