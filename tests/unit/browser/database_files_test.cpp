#include "agent/browser/chromium/database_files.hpp"

#include <fstream>

#include "glovebox/protocol/browser_state.hpp"
#include "support.hpp"

namespace glovebox::agent {

TEST(DatabaseFiles, APathMustStayInsideItsSite) {
  const std::string site = "https_a.example_0";
  EXPECT_TRUE(is_path_of_site(site + ".indexeddb.blob/1/00/2", site));
  for (const std::string& path :
       {site + ".indexeddb.blob/../../Cookies", "/" + site, site + "1.indexeddb.blob/1"})
    EXPECT_FALSE(is_path_of_site(path, site)) << path;
  EXPECT_EQ(origin_of_site(site), "https://a.example");
  EXPECT_EQ(origin_of_site("http_[__1]_8080"), "http://[::1]:8080");
}

TEST(DatabaseFiles, OnlyChangedPiecesAreSentAndAWriteDuringALookSpoilsIt) {
  const glovebox::ScratchFolder temporary;
  const std::filesystem::path& folder = temporary.path();
  const std::string site = "http_a_0";
  std::filesystem::create_directory(folder / "http_a_0.indexeddb.leveldb");
  const auto append = [&folder](const std::string& bytes) {
    std::ofstream(folder / "http_a_0.indexeddb.leveldb/1.log", std::ios::app) << bytes;
  };
  CopiedFiles copy;
  std::int64_t next_part = 1;
  append(std::string(2 * browser_state::kMaxPartBytes, 'x') + "a");
  EXPECT_EQ(read_changes(folder, site, stamps_of_site(folder, site), copy, next_part).new_parts.size(), 3);

  append("b");
  const FileStamps before_write = stamps_of_site(folder, site);
  append("c");
  const FileChanges spoilt = read_changes(folder, site, before_write, copy, next_part);
  EXPECT_FALSE(spoilt.is_whole);
  EXPECT_EQ(spoilt.new_parts, (std::map<std::int64_t, std::string>{{4, "abc"}}));

  const FileChanges whole = read_changes(folder, site, stamps_of_site(folder, site), copy, next_part);
  EXPECT_TRUE(whole.is_whole);
  EXPECT_TRUE(whole.new_parts.empty());
}

}  // namespace glovebox::agent
