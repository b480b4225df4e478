// A tanh network of one or two hidden layers. With `learned` it has the priors of models/mlp.bnn,
// non-centred as bnn has them; otherwise fixed priors, and an sd of 0.5 or exp(second output).
functions {
  // Eigen vectorises inv_logit but not tanh.
  matrix layer(matrix x, matrix weight, row_vector bias) {
    return 2 * inv_logit(x * (2 * weight) + rep_matrix(2 * bias, rows(x))) - 1;
  }
}
data {
  int rows, inputs, width, depth, outputs, learned;
  matrix[rows, inputs] x;
  vector[rows] y;
}
parameters {
  vector<lower=0>[4 * learned] scales;  // of the first weights, their biases, the last, the noise
  matrix[inputs, width] first;
  row_vector[width] first_bias;
  matrix[width, width * (depth - 1)] second;
  row_vector[width * (depth - 1)] second_bias;
  matrix[width, outputs] last;
  vector[outputs] last_bias;
}
model {
  target += -0.5 * (dot_self(to_vector(first)) + dot_self(first_bias) + dot_self(to_vector(last)));
  if (learned) {
    scales[1:3] ~ cauchy(0, 1);
    scales[4] ~ std_normal();
    last_bias ~ student_t(3, 0, 2.5);
    y ~ normal_id_glm(layer(x, first * (scales[1] / sqrt(inputs)), first_bias * scales[2]),
                      last_bias[1], last[:, 1] * (scales[3] / sqrt(width)), scales[4]);
  } else {
    last_bias ~ std_normal();
    if (depth == 1) {
      y ~ normal_id_glm(layer(x, first, first_bias), last_bias[1], last[:, 1], 0.5);
    } else {
      matrix[rows, width] hidden = layer(layer(x, first, first_bias), second, second_bias);
      target += -0.5 * (dot_self(to_vector(second)) + dot_self(second_bias));
      if (outputs == 1) {
        y ~ normal_id_glm(hidden, last_bias[1], last[:, 1], 0.5);
      } else {
        y ~ normal(hidden * last[:, 1] + last_bias[1], exp(hidden * last[:, 2] + last_bias[2]));
      }
    }
  }
}
