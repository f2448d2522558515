// Runs in every frame before its own scripts, so that we can tell when it has finished.
(() => {
  const LONGEST_WAIT_MS = 3000;
  const timers = new Set();
  const roots = new WeakMap();
  let changes = 0;

  const observer = new MutationObserver(() => changes++);
  const watch = (root) =>
    observer.observe(root, { subtree: true, childList: true, characterData: true });
  watch(document);

  // A closed shadow root can be reached only as it is made.
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.set(this, root);
    watch(root);
    return root;
  };

  const { setTimeout: set, clearTimeout: clear } = window;
  window.setTimeout = (work, delay, ...rest) => {
    const id = set(work, delay, ...rest);
    if (!(delay > LONGEST_WAIT_MS)) {
      timers.add(id);
      set(() => timers.delete(id), delay);
    }
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clear(id);
  };

  Object.defineProperty(window, "__signoff", {
    value: {
      shadowOf: (element) => element.shadowRoot ?? roots.get(element),
      frames: new WeakMap(),
      activity: () => [changes, timers.size > 0 || document.readyState === "loading"],
    },
  });
})();
