package dev.hashring.core.reshard;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.migration.MigrationThrottle;
import dev.hashring.core.migration.Quoting;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The servers of the old and new rings, and each key's owners among them. */
final class ReshardCluster implements AutoCloseable {
  /** The relation of a key to the server that holds it. */
  enum KeyLocation {
    /** The server owns the key in both rings. */
    UNCHANGED_OWNER,
    /** The server owns the key only in the old ring, so the key is outbound. */
    OLD_OWNER,
    /** The server owns the key only in the new ring, so the key is migrated or orphaned. */
    NEW_OWNER,
    /** The server owns the key in neither ring, so the key is orphaned. */
    NON_OWNER
  }

  /** The maximum number of servers processed at once. Each holds a batch in the heap. */
  private static final int MAX_THREADS = 8;

  final RingConfig oldConfig;
  final RingConfig newConfig;
  final List<ReshardServer> servers;
  final CheckpointCoordinator checkpoints;

  private final ReshardServerRegistry registry;
  private final ConsistentHash<Optional<ReshardServer>> oldRing;
  private final ConsistentHash<Optional<ReshardServer>> newRing;

  private ReshardCluster(
      RingConfig oldConfig, RingConfig newConfig, ReshardServerRegistry registry) {
    this.oldConfig = oldConfig;
    this.newConfig = newConfig;
    this.registry = registry;
    ConsistentHash<Member> oldMembers = oldConfig.ring();
    ConsistentHash<Member> newMembers = newConfig.ring();
    oldRing = mapToServers(oldMembers, registry.openServers(oldConfig));
    newRing = mapToServers(newMembers, registry.openServers(newConfig));
    servers = registry.listServers();
    String resumeCommand =
        "ring reshard "
            + Quoting.quoteForShell(oldConfig.name())
            + " "
            + Quoting.quoteForShell(newConfig.name());
    checkpoints = new CheckpointCoordinator(servers, oldMembers, newMembers, resumeCommand);
  }

  static ReshardCluster open(RingConfig oldConfig, RingConfig newConfig) {
    if (!oldConfig.store().text("prefix", "").equals(newConfig.store().text("prefix", ""))) {
      throw newConfig.refuse(
          new SettingException(
              "store.prefix", "a reshard renames no key, so both files need the same \"prefix\""));
    }
    for (RingConfig config : List.of(oldConfig, newConfig)) {
      if (config.members().stream().noneMatch(Member::takesKeys)) {
        throw config.refuse(
            new SettingException(
                "nodes", "a reshard needs a node that is up and has a positive weight"));
      }
    }
    ReshardServerRegistry registry = new ReshardServerRegistry();
    try {
      return new ReshardCluster(oldConfig, newConfig, registry);
    } catch (RuntimeException e) {
      registry.close();
      throw e;
    }
  }

  ReshardServer getOldOwner(byte[] key) {
    return oldRing.locate(key).orElseThrow();
  }

  ReshardServer getNewOwner(byte[] key) {
    return newRing.locate(key).orElseThrow();
  }

  /** Classifies {@code key}, which is stored on {@code server}. */
  KeyLocation classifyKey(byte[] key, ReshardServer server) {
    if (getOldOwner(key) == server) {
      return getNewOwner(key) == server ? KeyLocation.UNCHANGED_OWNER : KeyLocation.OLD_OWNER;
    }
    return getNewOwner(key) == server ? KeyLocation.NEW_OWNER : KeyLocation.NON_OWNER;
  }

  /** Returns whether the old ring assigns any keys to {@code server}. */
  boolean isOldOwner(ReshardServer server) {
    for (int i = 0; i < oldRing.members().size(); i++) {
      if (oldRing.members().get(i).takesKeys() && oldRing.values().get(i).orElseThrow() == server) {
        return true;
      }
    }
    return false;
  }

  long countInitialKeys() {
    return servers.stream()
        .mapToLong(server -> server.initialStatus.usage().keys().orElse(0))
        .sum();
  }

  /** Applies {@code action} to each item, and throws the first failure once all have stopped. */
  <E> void runInParallel(List<E> items, Consumer<E> action) {
    TaskRunner.SHARED.map(
        items,
        MAX_THREADS,
        item -> {
          action.accept(item);
          return item;
        });
  }

  /** Throws unless every key is on its new owner, and no client has written during this run. */
  void verifyPlacement(MigrationThrottle progress) {
    runInParallel(
        servers,
        server -> {
          server.scanAllKeys(
              progress,
              key -> {
                if (getNewOwner(key) != server) {
                  throw server.createException(
                      "holds " + Quoting.quoteKey(key) + ", which it does not own in the new ring");
                }
              });
          server.requireNoExternalChanges();
        });
  }

  /** Makes every server persist its keys, and returns the servers that forbid saving. */
  List<ReshardServer> saveServers() {
    Set<ReshardServer> unsavedServers = ConcurrentHashMap.newKeySet();
    // The databases of one process are saved together.
    runInParallel(
        List.copyOf(
            servers.stream().collect(Collectors.groupingBy(ReshardServer::getProcessKey)).values()),
        databases -> {
          if (!databases.get(0).node.save()) {
            unsavedServers.addAll(databases);
          }
          databases.forEach(ReshardServer::requireNoExternalChanges);
        });
    return servers.stream().filter(unsavedServers::contains).toList();
  }

  @Override
  public void close() {
    registry.close();
  }

  /** A member that is down has no server, and owns no key. */
  private static ConsistentHash<Optional<ReshardServer>> mapToServers(
      ConsistentHash<Member> ring, Map<String, ReshardServer> serversByName) {
    return ring.map(member -> Optional.ofNullable(serversByName.get(member.name())));
  }
}
