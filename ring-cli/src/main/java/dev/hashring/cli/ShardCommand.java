package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "shard",
    description = "Print each key and the nodes of its shuffle shard, separated by tabs.",
    footer = {
      "%nA node that is down stays in its shards. A node of weight 0 is in none.",
      "%nExamples:",
      "  ring shard -c ring.json --size 6 tenant-7 tenant-8",
      "  ring shard -c ring.json --size 6 --keys tenants.txt"
    })
final class ShardCommand implements Callable<Integer> {
  private final CommandContext context;

  @Mixin RingOption ringOption = new RingOption();

  @Option(
      names = "--size",
      required = true,
      paramLabel = "N",
      description = "The number of nodes in each shard.")
  int shardSize;

  @Mixin KeySource keys = new KeySource();

  ShardCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    if (shardSize < 1) {
      throw new IllegalArgumentException("--size must be at least 1, not " + shardSize);
    }

    ConsistentHash<String> ring = context.readRingConfig(ringOption.file).ring(Member::name);
    keys.forEachKey(
        context,
        (bytes, offset, length) -> {
          String key = new String(bytes, offset, length, UTF_8);
          context.out.printLine(
              key + "\t" + String.join("\t", ring.selectShuffleShard(key, shardSize).values()));
        });
    return Main.EXIT_SUCCESS;
  }
}
