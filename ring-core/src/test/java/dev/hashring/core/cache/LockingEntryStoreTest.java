package dev.hashring.core.cache;

import dev.hashring.api.CacheNode;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.store.memory.MemoryNode;
import dev.hashring.tck.CacheNodeContract;
import java.util.List;
import java.util.stream.Stream;

/** Holds the emulation to the contract of the nodes that it replaces. */
class LockingEntryStoreTest extends CacheNodeContract {
  @Override
  protected CacheNode newNode() {
    return new EmulatedNode(new MemoryNode("n"));
  }

  private record EmulatedNode(MemoryNode memory) implements CacheNode {
    @Override
    public List<Result> execute(List<? extends Operation> operations) {
      return new LockingEntryStore(memory).execute(operations);
    }

    @Override
    public String name() {
      return memory.name();
    }

    @Override
    public void put(String key, byte[] value) {
      memory.put(key, value);
    }

    @Override
    public byte[] get(String key) {
      return memory.get(key);
    }

    @Override
    public boolean remove(String key) {
      return memory.remove(key);
    }

    @Override
    public Stream<String> keys() {
      return memory.keys();
    }
  }
}
