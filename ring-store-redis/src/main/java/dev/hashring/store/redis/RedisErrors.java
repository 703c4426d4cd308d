package dev.hashring.store.redis;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.store.redis.transport.ReplicaException;
import dev.hashring.store.redis.transport.SentinelException;
import dev.hashring.store.redis.transport.SentinelSettings;
import dev.hashring.store.redis.transport.ServerAddress;
import dev.hashring.store.redis.transport.TransportSettings;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Creates the {@code StoreException}s of one Redis node, with their remediation hints. A hint that
 * advises a server command is the last hint and ends with that command, so that it can be copied.
 */
final class RedisErrors {
  private final String nodeName;
  private final String keyPrefix;
  private final TransportSettings settings;
  private final Supplier<ServerAddress> serverAddress;
  private final @Nullable SentinelSettings sentinel;

  /** {@code serverAddress} returns the address of the current primary. */
  RedisErrors(String nodeName, RedisSettings settings, Supplier<ServerAddress> serverAddress) {
    this.nodeName = nodeName;
    keyPrefix = settings.prefix;
    this.settings = settings.transport;
    this.serverAddress = serverAddress;
    sentinel = settings.sentinel;
  }

  /** Returns whether {@code error} means that a command is disabled, or denied to this user. */
  static boolean isForbidden(JedisDataException error) {
    return !String.valueOf(error.getMessage()).matches("(?s)(LOADING|BUSY|MASTERDOWN) .*");
  }

  /** Returns whether an ACL caused {@code errorReply}, directly or within a script. */
  static boolean isAclDenial(String errorReply) {
    return errorReply.startsWith("NOPERM") || errorReply.contains("The user executing the script");
  }

  /** Returns the server's error reply that caused {@code failure}, or the empty string. */
  static String getErrorReply(StoreException failure) {
    return failure.getCause() instanceof JedisDataException error
        ? String.valueOf(error.getMessage())
        : "";
  }

  /** Returns an exception whose description is the node's name followed by {@code problem}. */
  StoreException createException(String problem, RemediationHint... hints) {
    return new StoreException("node \"" + nodeName + "\" " + problem).withHints(hints);
  }

  /** As {@link #createException(String, RemediationHint...)}, with a hint that has no action. */
  StoreException createException(String problem, String instruction) {
    return createException(problem, RemediationHint.of(instruction));
  }

  /** Converts any outcome other than {@code Replied} and {@code RunIdMismatch}. */
  StoreException translateFailure(CallOutcome outcome) {
    if (outcome instanceof CallOutcome.NotApplied failure) {
      return translateNotApplied(failure.cause());
    } else if (outcome instanceof CallOutcome.Unacknowledged failure) {
      boolean interrupted = Thread.currentThread().isInterrupted();
      String reason = interrupted ? "the caller was interrupted" : describeCause(failure.cause());
      return new OutcomeUnknownException(nodeName, reason, failure.cause());
    } else if (outcome instanceof CallOutcome.HandshakeRejected failure) {
      return translateErrorReply((JedisDataException) failure.error());
    } else if (outcome instanceof CallOutcome.ProtocolMismatch) {
      return createException(
          "does not reply in the Redis protocol at " + serverAddress.get(),
          "Correct its \"address\", which for memcached starts with memcached://");
    } else if (outcome instanceof CallOutcome.PoolExhausted) {
      return createException(
          "had all " + settings.poolSize() + " connections in use until the call timed out",
          "Raise \"poolSize\"");
    } else if (outcome instanceof CallOutcome.Cancelled) {
      return createInterruptedException();
    }
    throw new IllegalArgumentException("outcome is not a failure: " + outcome);
  }

  StoreException translateErrorReply(JedisDataException error) {
    String reply = String.valueOf(error.getMessage());
    String code = reply.split(" ", 2)[0];
    if (reply.contains("unknown command") && reply.contains("AUTH")) {
      // The reply is omitted, because Redis quotes an unknown command's arguments: the password.
      return createException("has no AUTH command", "Remove \"passwordEnv\" from the ring file");
    }
    return switch (code) {
      case "LOADING", "BUSY", "MASTERDOWN" ->
          NodeUnavailableException.notServing(nodeName, reply, error);
      case "CROSSSLOT", "MOVED", "CLUSTERDOWN" ->
          createException(
              "is a node of a Redis Cluster, which Ring cannot use",
              "List servers that run with cluster-enabled no");
      case "LOSTMARKS" -> createMissingImportedKeySetException();
      case "EVICTION" ->
          createEvictionException(reply.split(" ", 3)[1], ", so the write was rejected");
      case "FOREIGN" ->
          createException(
              "holds a key that is not a string value",
              RemediationHint.of("List such keys", Action.VERIFY));
      default ->
          new StoreException(
                  "node \"" + nodeName + "\" rejected a command: " + stripPeriod(reply), error)
              .withHints(findHints(code, reply));
    };
  }

  /** As {@link #translateErrorReply}. For a cache, a server that rejects all writes has failed. */
  StoreException translateCacheErrorReply(JedisDataException error) {
    String reply = String.valueOf(error.getMessage());
    return reply.matches("(?s)(MISCONF|NOREPLICAS|READONLY) .*")
        ? NodeUnavailableException.notServing(nodeName, stripPeriod(reply), error)
        : translateErrorReply(error);
  }

  StoreException createReplicaException() {
    return NodeUnavailableException.notServing(
        nodeName,
        serverAddress.get()
            + (sentinel == null
                ? " is a replica; point that address to its primary"
                : " is a replica, and the Sentinels have yet to name another primary"),
        null);
  }

  StoreException createMissingImportedKeySetException() {
    return createException(
        "is in a migration, but its imported-key set is missing",
        RemediationHint.of("Restore the set if you can"),
        new RemediationHint(
            "Otherwise, to go on without the node's keys, delete every key under its prefix and reseed it",
            Action.RESEED,
            nodeName));
  }

  /** {@code consequence} is appended to the clause that names the {@code policy}. */
  StoreException createEvictionException(String policy, String consequence) {
    return createException(
        "could evict keys under the maxmemory-policy \"" + policy + "\"" + consequence,
        createConfigHint("maxmemory-policy noeviction"));
  }

  StoreException createSnapshotOnlyException() {
    return createException(
        "persists by snapshots alone, so a crash would undo its latest writes",
        createConfigHint("appendonly yes"));
  }

  StoreException createSnapshotOnlyRollbackException() {
    return createException(
        "persists by snapshots alone, so its rollback cannot be accepted yet",
        RemediationHint.of(
            "If it was writing an append-only file until it restarted, restart it with appendonly yes in its configuration, which restores the lost writes"),
        createConfigHint("Otherwise run", "appendonly yes"));
  }

  StoreException createRollbackException() {
    return NodeUnavailableException.rolledBack(
        nodeName,
        "it was rolled back, since "
            + serverAddress.get()
            + " restarted from a snapshot"
            + (sentinel == null ? "" : ", or was promoted without the latest writes"));
  }

  StoreException createUnstableRunIdException() {
    return NodeUnavailableException.notServing(
        nodeName,
        "the run id at "
            + serverAddress.get()
            + " keeps changing; that address must point to one server",
        null);
  }

  /** Returns a hint that ends with the command that grants {@code aclRules} to this user. */
  RemediationHint createAclHint(String aclRules) {
    return RemediationHint.of(
        "Allow the commands that Ring needs: ACL SETUSER "
            + quoteArgument(requireNonNullElse(settings.user(), "default"))
            + " "
            + quoteArgument("~" + new RedisKeyCodec(keyPrefix).createPrefixPattern(""))
            + " "
            + aclRules
            + (sentinel == null
                ? ""
                : " +publish +wait "
                    + quoteArgument("&" + RedisKeyCodec.escapeGlob(sentinel.barrierChannel()))));
  }

  private RemediationHint createConfigHint(String setting) {
    return createConfigHint("Run", setting);
  }

  private RemediationHint createConfigHint(String verb, String setting) {
    return RemediationHint.of(
        verb
            + " this on "
            + serverAddress.get()
            + (sentinel == null ? "" : " and on each replica")
            + ", and then keep the setting in its configuration: CONFIG SET "
            + setting);
  }

  private List<RemediationHint> findHints(String code, String reply) {
    if (code.equals("NOAUTH") || code.equals("WRONGPASS")) {
      return List.of(
          RemediationHint.of(
              "Set \"passwordEnv\" to the name of the environment variable that holds its password"));
    } else if (isAclDenial(reply)) {
      return List.of(createAclHint(ServerInspector.STORE_ACL_RULES));
    } else if (code.equals("OOM")) {
      return List.of(RemediationHint.of("To allow writes, raise its maxmemory or remove keys"));
    } else if (reply.matches("(?s)ERR unknown command .M?GET.,.*")) {
      return List.of(
          RemediationHint.of(
              "If that server is a Sentinel, use an \"address\" that starts with redis-sentinel://"));
    } else if (reply.contains("DB index")) {
      return List.of(RemediationHint.of("Correct the database number in its \"address\""));
    }
    return List.of();
  }

  private StoreException translateNotApplied(IOException cause) {
    if (cause instanceof ReplicaException) {
      return createReplicaException();
    } else if (Thread.currentThread().isInterrupted()) {
      return createInterruptedException();
    }
    Throwable ioFailure = cause instanceof SentinelException ? cause.getCause() : cause;
    if (ioFailure instanceof SSLHandshakeException
        && !String.valueOf(ioFailure.getMessage()).startsWith("Remote host terminated")) {
      String reason = stripPeriod(String.valueOf(ioFailure.getMessage()));
      return new StoreException("node \"" + nodeName + "\": TLS failed: " + reason, cause)
          .withHints(
              RemediationHint.of(
                  "Use the host name in its certificate, trust that certificate with -Djavax.net.ssl.trustStore, and set any client certificate with -Djavax.net.ssl.keyStore"));
    } else if (cause instanceof SentinelException failure) {
      return translateSentinelFailure(failure);
    } else if (cause instanceof CallOutcome.ReplicationException) {
      return NodeUnavailableException.notServing(nodeName, describeCause(cause), cause)
          .withHints(RemediationHint.of("Check its replicas and Sentinels", Action.STATUS));
    }
    return new NodeUnavailableException(nodeName, describeCause(cause), cause);
  }

  private StoreException translateSentinelFailure(SentinelException failure) {
    String reason = String.valueOf(failure.getMessage());
    String instruction =
        switch (failure.getReason()) {
          case UNREACHABLE -> "Start a Sentinel, or correct the Sentinels in its \"address\"";
          case NOT_A_SENTINEL -> "List the Sentinels in its \"address\", not the Redis servers";
          case AUTHENTICATION ->
              "If the Sentinels have a password, set \"sentinelPasswordEnv\" to the name of the environment variable that holds it, and otherwise remove that setting";
          case UNKNOWN_NAME -> "End its \"address\" with # and a name that SENTINEL MASTERS lists";
        };
    return (failure.getReason() == SentinelException.Reason.UNREACHABLE
            ? new NodeUnavailableException(nodeName, reason, failure)
            : NodeUnavailableException.notServing(nodeName, reason, failure))
        .withHints(RemediationHint.of(instruction));
  }

  private StoreException createInterruptedException() {
    return new StoreException("the call to node \"" + nodeName + "\" was interrupted");
  }

  private String describeCause(IOException cause) {
    if (cause instanceof SocketTimeoutException) {
      return serverAddress.get()
          + " timed out (\"timeoutMillis\" is "
          + settings.timeoutMillis()
          + ")";
    } else if (cause instanceof CallOutcome.ReplicationException) {
      return serverAddress.get() + " " + cause.getMessage();
    } else if (cause instanceof CallOutcome.ServerReplacedException) {
      return "it failed over to " + serverAddress.get() + " during the call";
    } else if (cause instanceof UnknownHostException) {
      return serverAddress.get() + ": unknown host";
    }
    // Under TLS 1.3, a server disconnects a client without a certificate after the handshake.
    boolean mayNeedCertificate = settings.tls() && !(cause instanceof ConnectException);
    return serverAddress.get()
        + ": "
        + stripPeriod(requireNonNullElse(cause.getMessage(), "the connection was closed"))
        + (mayNeedCertificate
            ? " (if it requires a client certificate, set -Djavax.net.ssl.keyStore)"
            : "");
  }

  private static String stripPeriod(String sentence) {
    return sentence.replaceFirst("\\.$", "");
  }

  /** Quotes {@code argument} in the syntax of redis-cli. */
  private static String quoteArgument(String argument) {
    return "\"" + argument.replaceAll("[\"\\\\]", "\\\\$0") + "\"";
  }
}
