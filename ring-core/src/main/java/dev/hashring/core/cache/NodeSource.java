package dev.hashring.core.cache;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.core.node.Nodes;
import dev.hashring.core.plugin.Plugins;
import org.jspecify.annotations.Nullable;

/**
 * Where a member's node comes from. A member keeps its open node while its source stays equal.
 *
 * @param suppliedNode the ring's value for the member, or null to open {@code address}
 * @param options for the provider of {@code address}
 */
record NodeSource(
    String name, @Nullable String address, @Nullable Node suppliedNode, Options options) {

  static NodeSource of(Member member, Object value, Options options) {
    return new NodeSource(
        member.name(), member.address(), value instanceof Node node ? node : null, options);
  }

  /** Returns a value that is equal for sources that are known to lead to one server. */
  Object getIdentity() {
    // A bare scheme, such as memory:, names no server.
    if (address != null && !address.strip().endsWith(":")) {
      return address.strip();
    }
    return suppliedNode != null ? suppliedNode : this;
  }

  /**
   * Returns the supplied node, or opens one that applies the cache's prefix itself.
   *
   * @throws SettingException for a setting, or with the path {@code address} for the address
   */
  Node openNode(Plugins plugins) {
    Node node =
        suppliedNode != null
            ? suppliedNode
            : Nodes.open(plugins, Member.named(name).withAddress(address), options);
    if (!node.canExpire()) {
      closeNode(node);
      throw new SettingException("address", "its values cannot expire, as a cache's must");
    }
    return node;
  }

  /** Closes a result of {@link #openNode}, unless it is the user's to close. */
  void closeNode(Node node) {
    if (suppliedNode == null) {
      node.close();
    }
  }
}
