// The benchmark's peer: scans files and folders with Hyperscan in block mode, counting end offsets only.
// Usage: hyperscan RULES DATABASE THREADS RUNS files|memory PATH...
// RULES has a line of flags ("l" literal, "i" ignore case, or "-"), then a pattern a line. DATABASE caches their
// compiled form. With "files" it tries both reading and mapping them, and times the faster way from the first open to
// the last match. With "memory" it loads them first. Prints {"rules": accepted, "way": ..., "bytes": ..., "ms": [...]}.
// Large files are cut into pieces, so that no thread is left alone with one. Matches across a cut are lost, which can
// only make it faster. Links inside folders are not followed.
#include <dirent.h>
#include <fcntl.h>
#include <hs/hs.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <functional>
#include <iostream>
#include <mutex>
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

struct Worker {
  hs_scratch_t* scratch = nullptr;
  std::vector<char> buffer;
  size_t bytes = 0;
};

static const hs_database_t* database;
static std::vector<Worker> workers;

static void Scan(Worker& worker, const char* data, size_t size) {
  size_t matches = 0;
  Require(size == 0 || hs_scan(database, data, size, 0, worker.scratch, Count, &matches) == HS_SUCCESS, "a scan failed");
  worker.bytes += size;
}

// A multiple of the page size, as mmap needs.
static const size_t kPieceBytes = 8 << 20;

struct Piece {
  std::string path;
  size_t offset = 0;
};
using Visit = std::function<void(Worker&, int fd, size_t offset, size_t size)>;

static void Read(int fd, size_t offset, size_t size, std::vector<char>& buffer) {
  if (buffer.size() < size) buffer.resize(size);
  Require(pread(fd, buffer.data(), size, offset) == ssize_t(size), "cannot read a file");
}

// Runs `work` on every thread, and returns the milliseconds.
static double OnAllThreads(const std::function<void(Worker&)>& work) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::thread> threads;
  for (Worker& worker : workers) {
    worker.bytes = 0;
    threads.emplace_back(work, std::ref(worker));
  }
  for (std::thread& thread : threads) thread.join();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// All threads share the walk as well as the files.
static double Walk(const std::vector<std::string>& paths, const Visit& visit) {
  std::vector<Piece> pieces;
  for (const std::string& path : paths) pieces.push_back({path});
  std::mutex mutex;
  std::condition_variable changed;
  int busy = 0;
  const auto offer = [&](const std::vector<Piece>& found) {
    if (found.empty()) return;
    const std::lock_guard lock(mutex);
    pieces.insert(pieces.end(), found.begin(), found.end());
    changed.notify_all();
  };
  return OnAllThreads([&](Worker& worker) {
    for (std::unique_lock lock(mutex);;) {
      changed.wait(lock, [&] { return !pieces.empty() || busy == 0; });
      if (pieces.empty()) return;
      const auto [path, offset] = std::move(pieces.back());
      pieces.pop_back();
      busy++;
      lock.unlock();
      std::vector<Piece> found;
      const int fd = open(path.c_str(), O_RDONLY);
      struct stat info;
      if (fd < 0 || fstat(fd, &info) != 0) Require(false, "cannot open " + path);
      if (S_ISDIR(info.st_mode)) {
        DIR* folder = fdopendir(fd);
        while (const dirent* entry = readdir(folder)) {
          const std::string name = entry->d_name;
          if (name != "." && name != ".." && entry->d_type != DT_LNK) found.push_back({path + "/" + name});
        }
        closedir(folder);
        offer(found);
      } else {
        const size_t size = info.st_size;
        for (size_t at = kPieceBytes; offset == 0 && at < size; at += kPieceBytes) found.push_back({path, at});
        offer(found);
        visit(worker, fd, offset, std::min(kPieceBytes, size - offset));
        close(fd);
      }
      lock.lock();
      if (--busy == 0) changed.notify_all();
    }
  });
}

static void ScanByReading(Worker& worker, int fd, size_t offset, size_t size) {
  Read(fd, offset, size, worker.buffer);
  Scan(worker, worker.buffer.data(), size);
}

static void ScanByMapping(Worker& worker, int fd, size_t offset, size_t size) {
  if (size == 0) return;
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, offset);
  Require(data != MAP_FAILED, "cannot map a file");
  Scan(worker, static_cast<const char*>(data), size);
  munmap(data, size);
}

int main(int argc, char** argv) {
  Require(argc > 5, "usage: hyperscan RULES DATABASE THREADS RUNS files|memory PATH...");
  size_t accepted;
  database = LoadOrCompile(argv[1], argv[2], &accepted);
  workers.resize(std::stoi(argv[3]));
  for (Worker& worker : workers) Require(hs_alloc_scratch(database, &worker.scratch) == HS_SUCCESS, "no scratch space");
  const std::vector<std::string> paths(argv + 6, argv + argc);

  std::string way = argv[5];
  std::function<double()> run;
  std::vector<std::vector<char>> loaded;
  if (way == "memory") {
    std::mutex mutex;
    Walk(paths, [&](Worker&, int fd, size_t offset, size_t size) {
      std::vector<char> content;
      Read(fd, offset, size, content);
      const std::lock_guard lock(mutex);
      loaded.push_back(std::move(content));
    });
    // The small ones last, so that the threads end together.
    std::sort(loaded.begin(), loaded.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
    run = [&] {
      std::atomic<size_t> next{0};
      return OnAllThreads([&](Worker& worker) {
        for (size_t i; (i = next++) < loaded.size();) Scan(worker, loaded[i].data(), loaded[i].size());
      });
    };
  } else {
    // The first pass pays for the buffers, and fills the page cache.
    Walk(paths, [](Worker& worker, int fd, size_t offset, size_t size) { Read(fd, offset, size, worker.buffer); });
    const bool maps = Walk(paths, ScanByMapping) < Walk(paths, ScanByReading);
    way = maps ? "mmap" : "read";
    run = [&, maps] { return Walk(paths, maps ? ScanByMapping : ScanByReading); };
  }

  std::cout << "{\"rules\":" << accepted << ",\"way\":\"" << way << "\",\"ms\":[";
  for (int i = 0; i < std::stoi(argv[4]); i++) std::cout << (i ? "," : "") << run();
  size_t bytes = 0;
  for (const Worker& worker : workers) bytes += worker.bytes;
  std::cout << "],\"bytes\":" << bytes << "}\n";
}
