// A two-parameter item response model.
data {
  int I;
  int J;
  int N;
  array[N] int item;
  array[N] int person;
  array[N] int y;
}
parameters {
  vector[J] ability;
  vector[I] difficulty;
  vector<lower=0>[I] discrimination;
}
model {
  ability ~ std_normal();
  difficulty ~ normal(0, 2);
  discrimination ~ lognormal(0, 0.5);
  for (n in 1 : N) 
    y[n] ~ bernoulli_logit(discrimination[item[n]] * (ability[person[n]] - difficulty[item[n]]));
}
