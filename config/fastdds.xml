<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's default shared-memory segment (0.5 MiB) is smaller than one thermal frame, so a best-effort publisher
  loses nearly all of them. The publisher's segment is the one that counts. Keelwatch's nodes use this file unless
  they are given another; start a camera driver with FASTRTPS_DEFAULT_PROFILES_FILE set to it.
  The discovery range and the network transports stay the user's.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="keelwatch" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>frames</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
      <!-- Room for whole frames from another computer, as far as net.core.rmem_max and wmem_max allow. -->
      <sendSocketBufferSize>4194304</sendSocketBufferSize>
      <listenSocketBufferSize>4194304</listenSocketBufferSize>
      <builtin>
        <discovery_config>
          <!-- In place of every 3 s, so that nodes find each other soon after a restart or a cut cable. -->
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
