transformed data {
  int D = 9;
}
