transformed data {
  vector[8] y = [28, 8, -3, 7, -1, 1, 18, 12]';
  vector[8] se = [15, 10, 16, 11, 9, 11, 10, 18]';
}
