package dev.hashring.store.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.DEL;
import static redis.clients.jedis.Protocol.Command.EVALSHA;
import static redis.clients.jedis.Protocol.Command.EXISTS;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.MGET;
import static redis.clients.jedis.Protocol.Command.PEXPIRETIME;
import static redis.clients.jedis.Protocol.Command.SET;
import static redis.clients.jedis.Protocol.Command.SMISMEMBER;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.args.Rawable;

/** A command and its arguments. It tracks their size, and does not copy them. */
public final class RedisCommand {
  /** The commands that a server executes in microseconds, given few arguments. */
  private static final Set<Protocol.Command> FAST_COMMANDS =
      EnumSet.of(DEL, EVALSHA, EXISTS, GET, MGET, PEXPIRETIME, SET, SMISMEMBER);

  final CommandArguments arguments;

  private long argumentBytes;
  private long expectedReplyBytes;
  private boolean allowedOnReplica;

  private RedisCommand(Protocol.Command name) {
    arguments = new CommandArguments(name);
  }

  public static RedisCommand of(Protocol.Command name) {
    return new RedisCommand(name);
  }

  public RedisCommand add(byte[] argument) {
    Rawable uncopied = () -> argument;
    arguments.add(uncopied);
    argumentBytes += argument.length;
    return this;
  }

  public RedisCommand add(String argument) {
    return add(argument.getBytes(UTF_8));
  }

  public RedisCommand add(long argument) {
    return add(Long.toString(argument));
  }

  public RedisCommand addAll(List<byte[]> values) {
    values.forEach(this::add);
    return this;
  }

  /**
   * Sets the expected reply size, which extends the timeout and prevents pipelining if positive.
   */
  public RedisCommand expectReplyBytes(long bytes) {
    expectedReplyBytes = bytes;
    return this;
  }

  /** Lets a replica serve this read, which saves checking the server's role after it. */
  public RedisCommand allowOnReplica() {
    allowedOnReplica = true;
    return this;
  }

  boolean isAllowedOnReplica() {
    return allowedOnReplica;
  }

  boolean isFast() {
    return arguments.getCommand() instanceof Protocol.Command name && FAST_COMMANDS.contains(name);
  }

  long getArgumentBytes() {
    return argumentBytes;
  }

  long getExpectedReplyBytes() {
    return expectedReplyBytes;
  }
}
