require('./pkg/app.js').work(100_000_000);
