package dev.hashring.core.cache;

import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.store.memory.MemoryNode;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A plain node in memory that first passes each call, such as {@code put cache:k}, to a hook. */
final class FaultyNode implements Node {
  final MemoryNode memory;
  volatile Consumer<String> hook = call -> {};
  volatile boolean closed;

  FaultyNode(String name) {
    memory = new MemoryNode(name);
  }

  void disconnect() {
    hook =
        call -> {
          throw new NodeUnavailableException(name(), "disconnected", null);
        };
  }

  void reconnect() {
    hook = call -> {};
  }

  /** Returns the stored keys that start with {@code keyPrefix}. */
  List<String> listKeys(String keyPrefix) {
    return memory.keys().filter(key -> key.startsWith(keyPrefix)).sorted().toList();
  }

  @Override
  public String name() {
    return memory.name();
  }

  @Override
  public boolean canExpire() {
    return true;
  }

  @Override
  public void put(String key, byte[] value) {
    throw new AssertionError("every value of a cache must expire");
  }

  @Override
  public void put(String key, byte[] value, Duration timeToLive) {
    hook.accept("put " + key);
    memory.put(key, value, timeToLive);
  }

  @Override
  public byte[] get(String key) {
    hook.accept("get " + key);
    return memory.get(key);
  }

  @Override
  public boolean remove(String key) {
    hook.accept("remove " + key);
    return memory.remove(key);
  }

  @Override
  public Stream<String> keys() {
    hook.accept("keys");
    return memory.keys();
  }

  @Override
  public void close() {
    closed = true;
  }
}
