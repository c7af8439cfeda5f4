transformed data {
  int T = 45;
  vector[T] landed;
  vector[T] index;
  {
    real biomass = 280;
    for (t in 1 : T) {
      index[t] = lognormal_rng(log(0.22 * biomass), 0.12);
      landed[t] = biomass * (0.04 + 0.24 * exp(-square((t - 22) / 10.0)));
      biomass = lognormal_rng(log(biomass + 0.32 * biomass * (1 - biomass / 280) - landed[t]), 0.08);
    }
  }
}
