#include workflow_normal.data.stan
