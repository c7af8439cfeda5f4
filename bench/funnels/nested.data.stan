transformed data {
  int N = 120;
  array[N] int room;
  array[40] int school;
  for (n in 1 : N)
    room[n] = 1 + n % 40;
  for (r in 1 : 40)
    school[r] = 1 + r % 10;
  vector[N] y = to_vector(normal_rng(normal_rng(normal_rng(rep_vector(3, 10), 0.3)[school], 0.3)[room], 1));
}
