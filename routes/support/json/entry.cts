/**
 * Piscina loads its file with `require`, and Node.js 20 aborts the process if a thread is ended while it requires an
 * ES module. So the file is CommonJS. A thread that is ended while it imports leaves files open, so the export is a
 * promise: until it is kept, the thread gets no task whose caller could end it.
 */
export = import('./thread.js').then((thread) => thread.default);
