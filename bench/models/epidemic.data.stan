transformed data {
  int T = 20;
  int population = 2000;
  array[T] real day = linspaced_array(T, 1, T);
  array[T] int ill;
  {
    real s = 0.995;
    real i = 0.005;
    for (t in 1 : T) {
      for (k in 1 : 100) {
        real new_cases = 0.011 * s * i;
        s -= new_cases;
        i += new_cases - 0.0035 * i;
      }
      ill[t] = neg_binomial_2_rng(population * i, 25);
    }
  }
}
