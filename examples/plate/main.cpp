#include <iomanip>
#include <iostream>
#include <string>

#include "plate.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: plate SIDE ROUNDS\n";
    return 2;
  }
  const int n = std::stoi(argv[1]);
  heat::Plate plate(n);
  for (int round = 0; round < std::stoi(argv[2]); round++) {
    plate.relax(20);
    std::cout << "near the hot edge: " << std::setprecision(17) << plate.at(n / 50, n / 2) << '\n';
  }
}
