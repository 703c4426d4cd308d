package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.core.ConsistentHash;
import java.util.Arrays;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "locate",
    description = "Print each key, a tab, and its node.",
    footer = {
      "%nExamples:",
      "  ring locate -c ring.json user:42 user:43",
      "  ring locate -c ring.json --replicas 3 --keys keys.txt",
      "  ring locate -c ring.json -- -starts-with-a-dash"
    })
final class LocateCommand implements Callable<Integer> {
  private final CommandContext context;

  @Mixin RingOption ringOption = new RingOption();

  @Option(
      names = "--replicas",
      paramLabel = "N",
      description = "Print N distinct nodes, owner first, spread over the zones.")
  int replicaCount = 1;

  @Mixin KeySource keys = new KeySource();

  LocateCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    if (replicaCount < 1) {
      throw new IllegalArgumentException("--replicas must be at least 1, not " + replicaCount);
    }

    ConsistentHash<byte[]> ring =
        context
            .readRingConfig(ringOption.file)
            .ring(member -> ("\t" + member.name()).getBytes(UTF_8));
    byte[][] nodeColumns = new byte[Math.min(replicaCount, ring.members().size())][];
    keys.forEachKey(
        context,
        (bytes, offset, length) -> printLocation(ring, nodeColumns, bytes, offset, length));
    return Main.EXIT_SUCCESS;
  }

  private void printLocation(
      ConsistentHash<byte[]> ring, byte[][] nodeColumns, byte[] bytes, int offset, int length) {
    int nodeCount = 1;
    if (replicaCount == 1) {
      nodeColumns[0] = ring.locate(bytes, offset, length);
    } else {
      nodeCount = ring.replicas(Arrays.copyOfRange(bytes, offset, offset + length), nodeColumns);
    }
    context.out.write(bytes, offset, length);
    for (int i = 0; i < nodeCount; i++) {
      context.out.write(nodeColumns[i]);
    }
    context.out.write('\n');
  }
}
