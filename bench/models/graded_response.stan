// A graded response model for a questionnaire; 0 marks a skipped item.
data {
  int<lower=1> P;
  int<lower=1> I;
  int<lower=2> C;
  array[P, I] int<lower=0, upper=C> answer;
  vector[P] treated;
}
parameters {
  vector[P] theta;
  real effect;
  vector<lower=0>[I] discrimination;
  array[I] ordered[C - 1] threshold;
}
model {
  effect ~ normal(0, 1);
  theta ~ normal(effect * treated, 1);
  discrimination ~ lognormal(0.3, 0.5);
  for (i in 1 : I)
    threshold[i] ~ normal(0, 3);
  for (p in 1 : P)
    for (i in 1 : I)
      if (answer[p, i] > 0)
        answer[p, i] ~ ordered_logistic(discrimination[i] * theta[p], threshold[i]);
}
