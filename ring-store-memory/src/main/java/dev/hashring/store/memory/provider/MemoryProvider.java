package dev.hashring.store.memory.provider;

import com.google.auto.service.AutoService;
import dev.hashring.api.Node;
import dev.hashring.api.NodeProvider;
import dev.hashring.api.Options;
import dev.hashring.store.memory.MemoryNode;

/**
 * Opens a new, empty node for the address {@code memory:}. It needs no settings and ignores any.
 */
@AutoService(NodeProvider.class)
public final class MemoryProvider implements NodeProvider {
  @Override
  public String scheme() {
    return "memory";
  }

  @Override
  public Node open(String name, String address, Options settings) {
    return new MemoryNode(name);
  }
}
