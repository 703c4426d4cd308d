package dev.hashring.core.store;

import dev.hashring.api.Node;
import dev.hashring.store.memory.MemoryNode;
import java.util.stream.Stream;

/** An in-memory node that implements only the required methods, so it does not support TTLs. */
class MinimalNode implements Node {
  private final Node delegate;

  MinimalNode(String name) {
    delegate = new MemoryNode(name);
  }

  @Override
  public String name() {
    return delegate.name();
  }

  @Override
  public void put(String key, byte[] value) {
    delegate.put(key, value);
  }

  @Override
  public byte[] get(String key) {
    return delegate.get(key);
  }

  @Override
  public boolean remove(String key) {
    return delegate.remove(key);
  }

  @Override
  public Stream<String> keys() {
    return delegate.keys();
  }
}
