// Times fuzzylite on an FLL file. Rows of inputs arrive on standard input as doubles; the seconds
// that they took, and then the first output for each row, leave on standard output the same way.
#include <chrono>
#include <cstdio>
#include <memory>
#include <vector>

#include <fl/Headers.h>

int main(int, char **arguments) {
    std::unique_ptr<fl::Engine> engine(fl::FllImporter().fromFile(arguments[1]));
    const auto &inputs = engine->inputVariables();
    const auto *output = engine->getOutputVariable(0);

    std::vector<double> rows;
    for (double number; std::fread(&number, sizeof number, 1, stdin) == 1;) rows.push_back(number);
    std::vector<double> results(1 + rows.size() / inputs.size());

    const auto start = std::chrono::steady_clock::now();
    for (std::size_t row = 1, next = 0; row < results.size(); ++row) {
        for (auto *input : inputs) input->setValue(rows[next++]);
        engine->process();
        results[row] = output->getValue();
    }
    results[0] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    std::fwrite(results.data(), sizeof(double), results.size(), stdout);
}
