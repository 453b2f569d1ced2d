registerProcessor(
  'work',
  class extends AudioWorkletProcessor {
    constructor({ processorOptions: { module, steps } }) {
      super();
      new WebAssembly.Instance(module).exports.inWorklet(steps);
      this.port.postMessage('done');
    }
    process() {
      return true;
    }
  },
);
