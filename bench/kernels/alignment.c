// The score table of a global alignment of two sequences.

static inline int larger(int a, int b) { return a > b ? a : b; }

// tune: size(m=6000, n=6000)
void alignment(int m, int n, int score[restrict m + 1][n + 1], const char* restrict first,
               const char* restrict second) {
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) {
      const int diagonal = score[i - 1][j - 1] + (first[i - 1] == second[j - 1] ? 2 : -1);
      score[i][j] = larger(diagonal, larger(score[i - 1][j], score[i][j - 1]) - 2);
    }
}
