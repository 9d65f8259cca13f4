// The benchmark's peer: reads files and scans them with Hyperscan in block mode, counting end offsets only.
// Usage: hyperscan RULES DATABASE THREADS RUNS FILE...
// RULES has a line of flags ("l" literal, "i" ignore case, or "-"), then a pattern a line. DATABASE caches their
// compiled form. Prints {"rules": accepted, "ms": [...]}, timed from the first open to the last match.
#include <fcntl.h>
#include <hs/hs.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

static void Require(bool condition, const std::string& what) {
  if (condition) return;
  std::cerr << "hyperscan: " << what << '\n';
  std::exit(2);
}

// Leaves out the patterns that Hyperscan refuses, which can only make it faster.
static hs_database_t* Compile(const char* path, size_t* accepted) {
  std::ifstream in(path);
  std::string mode;
  Require(bool(std::getline(in, mode)), "cannot read the rules");
  std::vector<std::string> lines;
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  const unsigned flag = mode.find('i') == std::string::npos ? 0 : HS_FLAG_CASELESS;
  for (;;) {
    std::vector<const char*> patterns;
    std::vector<size_t> lengths;
    std::vector<unsigned> ids, flags(lines.size(), flag);
    for (const std::string& line : lines) {
      ids.push_back(patterns.size());
      patterns.push_back(line.c_str());
      lengths.push_back(line.size());
    }
    hs_database_t* database;
    hs_compile_error_t* error;
    const unsigned count = *accepted = lines.size();
    const hs_error_t status =
        mode.find('l') == std::string::npos
            ? hs_compile_multi(patterns.data(), flags.data(), ids.data(), count, HS_MODE_BLOCK, nullptr, &database, &error)
            : hs_compile_lit_multi(patterns.data(), flags.data(), ids.data(), lengths.data(), count, HS_MODE_BLOCK,
                                   nullptr, &database, &error);
    if (status == HS_SUCCESS) return database;
    Require(error->expression >= 0, error->message);
    lines.erase(lines.begin() + error->expression);
    hs_free_compile_error(error);
  }
}

static hs_database_t* LoadOrCompile(const char* rules, const char* cache, size_t* accepted) {
  hs_database_t* database;
  std::ifstream in(cache, std::ios::binary);
  if (in >> *accepted && in.get() == '\n') {
    std::stringstream rest;
    rest << in.rdbuf();
    const std::string bytes = rest.str();
    if (hs_deserialize_database(bytes.data(), bytes.size(), &database) == HS_SUCCESS) return database;
  }
  database = Compile(rules, accepted);
  char* bytes;
  size_t length;
  Require(hs_serialize_database(database, &bytes, &length) == HS_SUCCESS, "cannot save the database");
  (std::ofstream(cache, std::ios::binary) << *accepted << '\n').write(bytes, length);
  return database;
}

static int Count(unsigned, unsigned long long, unsigned long long, unsigned, void* count) {
  ++*static_cast<size_t*>(count);
  return 0;
}

static void ScanFile(const hs_database_t* database, hs_scratch_t* scratch, const char* path, std::vector<char>& buffer) {
  const int fd = open(path, O_RDONLY);
  struct stat info;
  Require(fd >= 0 && fstat(fd, &info) == 0, std::string("cannot open ") + path);
  if (buffer.size() < size_t(info.st_size)) buffer.resize(info.st_size);
  Require(read(fd, buffer.data(), info.st_size) == info.st_size, std::string("cannot read ") + path);
  close(fd);
  size_t matches = 0;
  Require(hs_scan(database, buffer.data(), info.st_size, 0, scratch, Count, &matches) == HS_SUCCESS, "a scan failed");
}

int main(int argc, char** argv) {
  Require(argc > 5, "usage: hyperscan RULES DATABASE THREADS RUNS FILE...");
  size_t accepted;
  const hs_database_t* database = LoadOrCompile(argv[1], argv[2], &accepted);
  const int threadCount = std::stoi(argv[3]);
  std::vector<hs_scratch_t*> scratches(threadCount);
  for (auto& scratch : scratches) Require(hs_alloc_scratch(database, &scratch) == HS_SUCCESS, "no scratch space");
  std::vector<std::vector<char>> buffers(threadCount);

  std::cout << "{\"rules\":" << accepted << ",\"ms\":[";
  for (int run = 0; run < std::stoi(argv[4]); run++) {
    const auto start = std::chrono::steady_clock::now();
    std::atomic<int> next{5};
    std::vector<std::thread> threads;
    for (int i = 0; i < threadCount; i++) {
      threads.emplace_back([&, i] {
        for (int file; (file = next++) < argc;) ScanFile(database, scratches[i], argv[file], buffers[i]);
      });
    }
    for (std::thread& thread : threads) thread.join();
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    std::cout << (run ? "," : "") << elapsed.count();
  }
  std::cout << "]}\n";
}
