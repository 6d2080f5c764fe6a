// Writes 100,000 bytes through a file stream, and reads them back.
#include <fstream>
#include <string>

int main()
{
    {
        std::ofstream out("data");
        for (int i = 0; i < 10000; i++)
            out << "123456789\n";
    }
    std::ifstream in("data");
    for (std::string line; std::getline(in, line);) {
    }
}
