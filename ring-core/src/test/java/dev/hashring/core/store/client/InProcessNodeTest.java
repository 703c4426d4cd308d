package dev.hashring.core.store.client;

import dev.hashring.api.FencedNode;
import dev.hashring.store.memory.MemoryNode;
import dev.hashring.tck.FencedNodeContract;
import java.util.function.Supplier;

class InProcessNodeTest extends FencedNodeContract {
  @Override
  protected Supplier<FencedNode> newServer() {
    InProcessNode sharedNode = new InProcessNode(new MemoryNode("n"));
    return () -> sharedNode;
  }
}
