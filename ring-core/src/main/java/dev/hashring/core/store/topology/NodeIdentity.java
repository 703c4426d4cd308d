package dev.hashring.core.store.topology;

import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import dev.hashring.core.store.client.NodeClient;
import java.util.HexFormat;
import java.util.UUID;

/** A node's permanent identity: its store's id, its own random id, and its name. */
public record NodeIdentity(String storeId, String nodeId, String name) {
  public static NodeIdentity of(Fence fence) {
    String[] parts = fence.identity().split(" ", 3);
    if (parts.length < 3) {
      throw new StoreException("a node's identity is corrupt")
          .withHints(RemediationHint.of("Restore that server from a backup"));
    }
    return new NodeIdentity(parts[0], parts[1], parts[2]);
  }

  /** Assigns a new identity to a node that has none, and returns the node's identity. */
  public static NodeIdentity enrol(NodeClient client, String storeId) {
    String newIdentity = new NodeIdentity(storeId, generateId(), client.getName()).serialize();
    return of(client.callIgnoringHealth(node -> node.enrol(newIdentity)).fence());
  }

  public static String generateId() {
    UUID random = UUID.randomUUID();
    return HexFormat.of()
        .toHexDigits(random.getMostSignificantBits() ^ random.getLeastSignificantBits());
  }

  /** Returns this identity if it has {@code expectedStoreId} and the name of {@code client}. */
  public NodeIdentity requireMatch(String expectedStoreId, NodeClient client) {
    String subject = "the server of \"" + client.getName() + "\"";
    if (!storeId.equals(expectedStoreId)) {
      throw new StoreException(subject + " belongs to another store")
          .withHints(RemediationHint.of("Set \"address\" to an empty server"));
    } else if (!name.equals(client.getName())) {
      throw new StoreException(subject + " is already enrolled as \"" + name + "\"")
          .withHints(
              RemediationHint.of("Use that \"name\", or set \"address\" to an empty server"));
    }
    return this;
  }

  public String serialize() {
    return storeId + " " + nodeId + " " + name;
  }
}
