// pyodide.mjs ROUNDS: runs some Python.
import { loadPyodide } from 'pyodide';

const python = await loadPyodide();
python.runPython(`
import json, re
total = 0
for i in range(${Number(process.argv[2])}):
    text = json.dumps({str(n): [n, n * i] for n in range(200)})
    total += len(re.findall(r"\\d+", text)) + len(json.loads(text))
print(total)
`);
