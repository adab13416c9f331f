import org.apache.beam.runners.flink.FlinkJobServerDriver;

/**
 * Beam's job server, for a Flink cluster that has Beam's jars already. The server uploads all that
 * is on its class path with each job, which takes 15 seconds, and has no option against that.
 */
class FlinkJobServer {
  public static void main(String[] arguments) throws Exception {
    System.setProperty("java.class.path", "");
    FlinkJobServerDriver.main(arguments);
  }
}
