<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tiffin</groupId>
  <artifactId>compare-routes</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.graphhopper</groupId>
      <artifactId>graphhopper-core</artifactId>
      <version>11.1</version>
    </dependency>
  </dependencies>
</project>
