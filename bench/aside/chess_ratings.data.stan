transformed data {
  int P = 50;
  int G = 700;
  array[G] int white = discrete_range_rng(rep_array(1, G), P);
  array[G] int black;
  array[G] int result;
  {
    array[P] real strength = normal_rng(zeros_vector(P), 1);
    for (g in 1 : G) {
      black[g] = (white[g] + discrete_range_rng(0, P - 2)) % P + 1;
      real edge = (strength[white[g]] + 0.3 - strength[black[g]]) / 2;
      result[g] = categorical_logit_rng([edge, -0.1, -edge]');
    }
  }
}
