// sqljs.cjs ROWS: fills a table of sql.js, which Emscripten built, and sums it.
require('sql.js')().then(({ Database }) => {
  const database = new Database();
  database.create_function('twice', (value) => 2 * value);
  const [{ values }] = database.exec(`
    create table t as with recursive n(i) as
      (select 1 union all select i + 1 from n where i < ${Number(process.argv[2])}) select i from n;
    create index by_text on t(hex(i));
    select twice(sum(i)) from t`);
  console.log(values[0][0]);
});
