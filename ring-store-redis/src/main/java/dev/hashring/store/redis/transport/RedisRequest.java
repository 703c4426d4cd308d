package dev.hashring.store.redis.transport;

import dev.hashring.api.internal.transport.ServerRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One caller's commands. Each has one reply, which for an error is a {@code JedisDataException}.
 */
final class RedisRequest implements ServerRequest {
  /** Whether the outcome must wait for a {@link ReplicationBarrier}. */
  final boolean isReplicated;

  final List<RedisCommand> commands;

  /** Whether this is a read that a replica would serve, but must not. */
  final boolean needsRoleCheck;

  private final boolean isWrite;
  private final @Nullable String expectedRunId;
  private long requestBytes;
  private long replyBytes;
  private boolean isFast = true;

  RedisRequest(
      boolean isWrite,
      boolean isReplicated,
      @Nullable String expectedRunId,
      List<RedisCommand> commands) {
    this.expectedRunId = expectedRunId;
    this.isWrite = isWrite;
    this.isReplicated = isReplicated;
    this.commands = commands;
    boolean isAllowedOnReplica = true;
    for (RedisCommand command : commands) {
      requestBytes += command.getArgumentBytes();
      replyBytes += command.getExpectedReplyBytes();
      isFast &= command.isFast();
      isAllowedOnReplica &= command.isAllowedOnReplica();
    }
    needsRoleCheck = !isWrite && !isAllowedOnReplica;
  }

  @Override
  public boolean isWrite() {
    return isWrite;
  }

  @Override
  public long getRequestBytes() {
    return requestBytes;
  }

  @Override
  public long getReplyBytes() {
    return replyBytes;
  }

  @Override
  public boolean isFast() {
    return isFast;
  }

  boolean acceptsRunId(String runId) {
    return expectedRunId == null || expectedRunId.equals(runId);
  }
}
