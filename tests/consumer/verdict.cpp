#include <causalcheck/driver/check.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const causalcheck::FileReport report = causalcheck::driver::checkOneFile(argv[1], {});
  for (const causalcheck::DesignReport& design : report.designs) {
    std::cout << design.name << ": " << nameOf(design.verdict()) << '\n';
  }
}
