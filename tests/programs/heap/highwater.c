// Fills a database, and prints the most bytes and the most blocks that SQLite says it has held.
#include <stdio.h>

#include "sqlite3.h"

static const char work[] =
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, item INTEGER, note TEXT);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) "
    "INSERT INTO sale SELECT i, i * 48271 % 1000, printf('order %x', i * 2654435761) FROM n;"
    "CREATE INDEX sale_note ON sale(note);"
    "SELECT item, group_concat(note) FROM sale GROUP BY item ORDER BY 2;";

int main(void) {
  sqlite3 *db;
  if (sqlite3_open(":memory:", &db) || sqlite3_exec(db, work, NULL, NULL, NULL)) return 1;
  sqlite3_close(db);
  int blocks, most_blocks;
  sqlite3_status(SQLITE_STATUS_MALLOC_COUNT, &blocks, &most_blocks, 0);
  printf("%lld %d\n", sqlite3_memory_highwater(0), most_blocks);
}
